// A C++ library with a poor expf of its own, which also throws, allocates and prints.
#include <iostream>
#include <stdexcept>

extern "C" float expf(float x) noexcept { return 1 + x; }

extern "C" float hexp(float x) {
    try {
        throw std::runtime_error("a message that is too long for a string to hold in place");
    } catch (const std::exception &error) {
        std::cout << error.what() << std::endl;
    }
    return expf(x);
}
