#version 330 core

uniform sampler2D image;
uniform vec4 color;

in vec2 uv;

out vec4 fragment;

void main() {
    fragment = vec4(color.rgb, color.a * texture(image, uv).r);
}
