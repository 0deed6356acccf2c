"""Metrics that run a pretrained model. PyTorch and Transformers are imported only when one has to run."""
