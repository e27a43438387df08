"""A page with a slider for each parameter of a model.

    scene → sliders → simulation, walks → panels → figures → page → server

Only the last three need Bokeh, which comes with the `explore` extra.
"""
