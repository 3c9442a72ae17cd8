#version 330 core
// One instance is a stroke from a to b (kind 0: round ends, 1: flat ends), or the triangle a, b, c (kind 2).
// A stroke keeps its width in c: in layout units, and before the camera.

uniform vec4 camera;  // scale and offset, to pixels
uniform vec2 size;    // pixels
uniform float unit;   // pixels per layout unit

in vec2 a;
in vec2 b;
in vec2 c;
in float kind;
in vec4 color;

out vec2 local;        // pixels along and across the stroke, from its middle
flat out vec3 extent;  // half length, half width, and 1 for round ends
flat out vec4 paint;

void main() {
    vec2 pixel;
    paint = color;
    if (kind == 2.0) {
        pixel = (gl_VertexID == 0 ? a : gl_VertexID == 1 ? b : c) * camera.xy + camera.zw;
        local = vec2(0.0);
        extent = vec3(1.0, 1.0, 0.0);
    } else {
        float width = c.x * unit + c.y * abs(camera.x);
        paint.a *= min(width, 1.0);  // a line thinner than a pixel is drawn fainter instead
        vec2 run = (b - a) * camera.xy;
        float len = length(run);
        vec2 along = len > 1e-4 ? run / len : vec2(1.0, 0.0);
        extent = vec3(0.5 * len, 0.5 * max(width, 1.0), 1.0 - kind);
        vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
        local = corner * (vec2(extent.x + extent.y * extent.z, extent.y) + 0.5);
        pixel = 0.5 * (a + b) * camera.xy + camera.zw + local.x * along + local.y * vec2(-along.y, along.x);
    }
    gl_Position = vec4((pixel / size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
