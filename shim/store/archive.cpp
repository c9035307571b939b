#include "shim/store/archive.hpp"
