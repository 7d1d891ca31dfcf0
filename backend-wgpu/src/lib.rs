//! Ogive's wgpu backend: Vulkan, Metal and DirectX 12.
