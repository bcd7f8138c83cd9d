"""Computer use: the screens that models work, and the drivers behind them."""
