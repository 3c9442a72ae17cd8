#version 330 core
// A density as a glow, with its two credible regions outlined.

uniform sampler2D image;
uniform vec4 color;
uniform vec4 bright;
uniform vec2 levels;
uniform float gain;
uniform float unit;

in vec2 uv;

out vec4 fragment;

vec4 over(vec4 below, vec3 rgb, float alpha) {
    return mix(below, vec4(rgb, 1.0), alpha);
}

void main() {
    float value = texture(image, uv).r;
    float slope = length(vec2(dFdx(value), dFdy(value))) + 1e-9;
    vec2 inside = (value - levels) / slope;  // pixels into each region
    vec2 outline = clamp(0.7 * max(unit, 0.7) + 0.5 - abs(inside), 0.0, 1.0);
    outline *= step(1e-3 * levels, vec2(slope));  // on a plateau, nearness to a level is no edge
    float strength = min(value * gain, 1.0);

    vec4 sum = over(vec4(0.0), mix(color.rgb, bright.rgb, 0.35 * strength * strength), 0.8 * sqrt(strength));
    sum = over(sum, color.rgb, outline.y);
    sum = over(sum, bright.rgb, outline.x);
    fragment = vec4(sum.rgb / max(sum.a, 1e-6), sum.a);
}
