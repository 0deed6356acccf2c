"""The WMT metrics task, for participants and organisers."""
