"""Views (context to scene), the OpenGL pipeline, layouts and exports."""
