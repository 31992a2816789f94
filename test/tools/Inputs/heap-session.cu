struct Base {
  virtual int value() const { return 1; }
};
__global__ void ask(const Base *Of, int *Out) { *Out = Of->value(); }
int *OnHeap = new int;
ask<<<1, 1>>>(new Base, OnHeap);
printf("%d\n", *OnHeap);
struct Later : Base {
  int value() const override { return 5; }
};
__global__ void askAgain(const Base *Of, int *Out) { *Out = Of->value(); }
int Variable = 0;
askAgain<<<1, 1>>>(new Later, &Variable);
printf("%d\n", Variable);
askAgain<<<1, 1>>>(new Base, OnHeap);
printf("%d %d\n", Variable, *OnHeap);
