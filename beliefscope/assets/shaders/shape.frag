#version 330 core
// Edges are smoothed by their distance, which on a software rasteriser costs far less than multisampling.

in vec2 local;
flat in vec3 extent;
flat in vec4 paint;

out vec4 fragment;

void main() {
    float past_end = abs(local.x) - extent.x;
    float to_round = length(vec2(max(past_end, 0.0), local.y)) - extent.y;
    float to_flat = max(past_end, abs(local.y) - extent.y);
    fragment = vec4(paint.rgb, paint.a * clamp(0.5 - mix(to_flat, to_round, extent.z), 0.0, 1.0));
}
