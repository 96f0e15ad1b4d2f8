"""Tasks of several levels on a grid."""
