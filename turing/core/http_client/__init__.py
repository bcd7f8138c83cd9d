"""The HTTP/1.1 client for model calls, on httptools.

A model's stream is hundreds of small pieces, each after a pause. General clients wake a task for
every piece, which costs more than all else that is done with it. Here the socket's own callback
can deal with a piece: see `Link.pump`.
"""
