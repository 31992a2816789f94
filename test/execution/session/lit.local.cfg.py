# A session compiles as it runs, so there is nothing to build ahead.
config.unsupported = "stage-build" in config.available_features
