import os

SESSION_CONFIGS = [{"name": "advice", "app_sequence": ["advice"], "num_demo_participants": 1}]
SESSION_CONFIG_DEFAULTS = {"participation_fee": 0, "real_world_currency_per_point": 0}
LANGUAGE_CODE, REAL_WORLD_CURRENCY_CODE, USE_POINTS = "en", "USD", False
ADMIN_USERNAME = "benchmark"
ADMIN_PASSWORD = SECRET_KEY = os.environ["OTREE_REST_KEY"]
