"""From a folder of labels to a config that is ready to train."""
