CONFIG = gpu
CXX = clang++-22
CXXFLAGS = --offload-arch=sm_90 -O2 -Wno-unknown-cuda-version --config=$(P)/share/ferry/$(CONFIG).cfg
LDFLAGS = --config=$(P)/share/ferry/$(CONFIG).cfg

heat: heat.o
	$(CXX) $(LDFLAGS) $^ -o $@

%.o: %.cu
	$(CXX) $(CXXFLAGS) -c $< -o $@
