"""The platforms that send participants."""
