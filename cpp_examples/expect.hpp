// For examples that know their own answers.
#pragma once

#include <cstdlib>
#include <iostream>
#include <string>

// Prints a result, and ends the program if it is wrong.
template <class T>
void expect(const std::string& what, const T& found, const T& wanted) {
    std::cout << std::boolalpha << what << ": " << found << "\n";
    if (found == wanted) return;
    std::cerr << std::boolalpha << what << " should be " << wanted << "\n";
    std::exit(EXIT_FAILURE);
}
