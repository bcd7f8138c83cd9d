"""Small real requests that show whether an open gate's capability fires."""
