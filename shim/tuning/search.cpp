#include "shim/tuning/search.hpp"
