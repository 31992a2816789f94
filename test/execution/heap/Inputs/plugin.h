struct Source {
  virtual ~Source() = default;
  virtual int next() const = 0;
};
Source *makeForeign();
using Generator = int (*)();
Generator foreignFunction();
