"""The game as people play it: events, their fold, taps and corrections. It knows no camera."""
