// With heap.cfg, a kernel follows the host's pointers, and writes through them.

#include <cstdio>
#include <map>

struct Item {
  int Product;
  int Count;
  Item *Next;
};

std::map<int, int> Prices = {{7, 30}, {9, 200}};

__global__ void bill(const Item *Order, int *Total) {
  for (const Item *Each = Order; Each; Each = Each->Next)
    *Total += Each->Count * Prices.at(Each->Product);
}

int main(int Count, char **) {
  Item *Order = new Item{7, 2, new Item{9, 1, nullptr}};
  if (Count > 1)
    delete Order->Next; // This leaves a dangling pointer.
  int Total = 0;
  bill<<<1, 1>>>(Order, &Total);
  if (cudaGetLastError())
    return 1;
  std::printf("The total is %d.\n", Total);
}
