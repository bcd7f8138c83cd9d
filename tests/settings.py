from turing.settings import *  # noqa: F403
