def feature_panels(*a):
    return []
