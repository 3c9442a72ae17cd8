#version 330 core
// A mesh, placed on the ground and lit by the sky and one sun. Each face has one colour.

uniform mat4 eye;
uniform vec3 at;  // x, z, heading
uniform float alpha;

in vec3 position;
in vec3 normal;
in vec4 color;

flat out vec4 paint;

const vec3 SUN = vec3(-0.48, 0.77, 0.42);

void main() {
    float c = cos(at.z), s = sin(at.z);
    mat3 turn = mat3(c, 0.0, -s, 0.0, 1.0, 0.0, s, 0.0, c);
    float light = normal == vec3(0.0) ? 1.0 : 0.80 + 0.24 * dot(turn * normal, SUN);
    paint = vec4(color.rgb * light, color.a * alpha);
    gl_Position = eye * vec4(turn * position + vec3(at.x, 0.0, at.y), 1.0);
}
