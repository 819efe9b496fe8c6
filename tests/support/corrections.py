"""Flagged, sensitivity and false-positive counts, with the expected correction: for Python and JavaScript alike."""

CORRECTIONS = [
    ((37, 400), (272, 1157), (9, 563), {"status": "estimate", "rate": 0.3492, "low": 0.2234, "high": 0.5077}),
    ((37, 400), (241, 284), (71, 1425), {"status": "estimate", "rate": 0.0534, "low": 0.0189, "high": 0.0959}),
    ((37, 400), (842, 1157), (58, 563), {"status": "upper_bound", "rate": None, "high": 0.0454}),
    ((10, 400), (842, 1157), (58, 563), {"status": "does_not_fit", "rate": None}),
    ((300, 400), (272, 1157), (9, 563), {"status": "does_not_fit", "rate": None}),
    ((110, 400), (272, 1157), (9, 563), {"status": "lower_bound", "rate": None, "high": 1}),
    ((128, 400), (35, 100), (30, 100), {"status": "uninformative", "rate": None}),
]
RANGES = [
    ((37, 400), (241, 284), (71, 1425), {"status": "range", "low": 0, "high": 0.189}),
    ((0, 400), (190, 200), (4, 200), {"status": "range", "low": 0, "high": 0.010}),
    ((0, 400), (842, 1157), (158, 563), {"status": "range", "low": 0, "high": 0.0095}),  # too few for any rate
    ((390, 400), (272, 1157), (9, 563), {"status": "does_not_fit", "low": None}),
    ((128, 400), (35, 100), (30, 100), {"status": "uninformative", "low": None}),
]
