#pragma once

#include "cardumen/array.hpp"
#include "cardumen/minimize.hpp"
#include "cardumen/optimizer.hpp"
#include "cardumen/simulation.hpp"
