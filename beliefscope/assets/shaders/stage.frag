#version 330 core

uniform sampler2D image;

in vec2 uv;

out vec4 fragment;

void main() {
    fragment = vec4(texture(image, uv).rgb, 1.0);
}
