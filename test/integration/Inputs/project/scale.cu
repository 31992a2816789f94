int Gain = 1;
#ifdef SEPARABLE
__device__ int scale(int X) { return Gain * X; }
#endif
