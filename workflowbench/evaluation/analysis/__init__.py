"""From stored episodes to scores, intervals and the regression gate."""
