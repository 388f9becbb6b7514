def centre_panels(*a):
    return []
