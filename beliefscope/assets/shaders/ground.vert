#version 330 core
// A texture on a parallelogram that lies on the ground.

uniform mat4 eye;
uniform vec2 origin;
uniform vec4 sides;  // along the texture's rows, and down its columns

out vec2 uv;

void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec2 place = origin + uv.x * sides.xy + uv.y * sides.zw;
    gl_Position = eye * vec4(place.x, 0.0, place.y, 1.0);
}
