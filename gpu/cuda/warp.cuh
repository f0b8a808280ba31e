/* The threads that run in step, on every GPU. */
#pragma once

constexpr int WARP = 32;
