#version 330 core
// A texture on a parallelogram.

uniform vec2 size;   // pixels
uniform vec2 origin;
uniform vec4 sides;  // along the texture's rows, and down its columns

out vec2 uv;

void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec2 pixel = origin + uv.x * sides.xy + uv.y * sides.zw;
    gl_Position = vec4((pixel / size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
