"""What makes a head animatable: sliders, expressions that fit it, bones and levels of detail."""
