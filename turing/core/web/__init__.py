"""A small ASGI app that serves model traffic beside Django.

Django's handler costs several times the relay itself and holds a thread for each open stream.
"""
