"""Parameters, landmark files, message decoding, bags and result files."""
