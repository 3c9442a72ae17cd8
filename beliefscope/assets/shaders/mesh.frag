#version 330 core

flat in vec4 paint;

out vec4 fragment;

void main() {
    fragment = paint;
}
