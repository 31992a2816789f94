//===- TreeIterators.c - Stepping through a std::map or std::set ----------===//
//
// A part of Library.c. These containers are red-black trees, whose iterators
// call into libstdc++.so. The host and a kernel may take turns with one tree,
// so the nodes follow libstdc++'s conventions.
//
// Each tree has a header node, which holds no element and stands for end(). Its
// Parent is the root, its Left the first node, and its Right the last one. The
// root's Parent is the header. The header is red and the root is black. In an
// empty tree the header's Parent is null, and its children are the header.
//
//===----------------------------------------------------------------------===//

// NOLINTBEGIN

typedef enum { Red, Black } TreeColor;

/// This has the layout of std::_Rb_tree_node_base.
typedef struct TreeNode {
  TreeColor Color;
  struct TreeNode *Parent, *Left, *Right;
} TreeNode;

static TreeNode *leftmost(TreeNode *N) {
  while (N->Left)
    N = N->Left;
  return N;
}

static TreeNode *rightmost(TreeNode *N) {
  while (N->Right)
    N = N->Right;
  return N;
}

/// Only the root and the header are each other's parents.
static int isRootOrHeader(TreeNode *N) { return N->Parent->Parent == N; }

/// Returns the node after \p N, which is the header if N is the last.
TreeNode *treeNext(TreeNode *N) __asm__(
    "_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base");
TreeNode *treeNext(TreeNode *N) {
  if (N->Right)
    return leftmost(N->Right);
  while (N == N->Parent->Right && !isRootOrHeader(N))
    N = N->Parent;
  return N->Parent;
}

/// Returns the node before \p N, which may be the header but not the first.
TreeNode *treePrevious(TreeNode *N) __asm__(
    "_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base");
TreeNode *treePrevious(TreeNode *N) {
  if (N->Color == Red && isRootOrHeader(N))
    return N->Right;
  if (N->Left)
    return rightmost(N->Left);
  while (N == N->Parent->Left && !isRootOrHeader(N))
    N = N->Parent;
  return N->Parent;
}

// A const_iterator calls these overloads.
TreeNode *constTreeNext(TreeNode *N) __asm__(
    "_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base");
TreeNode *constTreeNext(TreeNode *N) { return treeNext(N); }

TreeNode *constTreePrevious(TreeNode *N) __asm__(
    "_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base");
TreeNode *constTreePrevious(TreeNode *N) { return treePrevious(N); }

// NOLINTEND
