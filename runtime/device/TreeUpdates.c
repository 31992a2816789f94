//===- TreeUpdates.c - Inserting into and erasing from a map or set -------===//
//
// A part of Library.c. TreeIterators.c describes the nodes. These functions
// keep the header up to date, and restore the rules of a red-black tree: no red
// node has a red child, and all paths from a node down to a null child pass the
// same number of black nodes. They relink nodes and never move an element, so
// iterators stay valid.
//
// Each case is written out for the left and for the right, because Ferry's
// points-to analysis is most precise on accesses to named fields.
//
//===----------------------------------------------------------------------===//

// NOLINTBEGIN

/// A null child counts as black.
static int isRed(TreeNode *N) { return N && N->Color == Red; }

/// Hangs \p New, which may be null, from the parent of \p Old in place of Old.
static void replaceChild(TreeNode *Old, TreeNode *New, TreeNode *Header) {
  TreeNode *Parent = Old->Parent;
  if (Parent == Header)
    Header->Parent = New;
  else if (Parent->Left == Old)
    Parent->Left = New;
  else
    Parent->Right = New;
  if (New)
    New->Parent = Parent;
}

static void setLeft(TreeNode *N, TreeNode *Child) {
  N->Left = Child;
  if (Child)
    Child->Parent = N;
}

static void setRight(TreeNode *N, TreeNode *Child) {
  N->Right = Child;
  if (Child)
    Child->Parent = N;
}

/// Makes \p N the left child of what was its right child.
static void rotateLeft(TreeNode *N, TreeNode *Header) {
  TreeNode *Child = N->Right;
  replaceChild(N, Child, Header);
  setRight(N, Child->Left);
  setLeft(Child, N);
}

/// Makes \p N the right child of what was its left child.
static void rotateRight(TreeNode *N, TreeNode *Header) {
  TreeNode *Child = N->Left;
  replaceChild(N, Child, Header);
  setLeft(N, Child->Right);
  setRight(Child, N);
}

/// Restores the rules when the red node \p N may have a red parent.
static void repairRedParent(TreeNode *N, TreeNode *Header) {
  while (N->Parent != Header && isRed(N->Parent)) {
    TreeNode *Parent = N->Parent, *Grandparent = Parent->Parent;
    Grandparent->Color = Red;
    if (isRed(Grandparent->Left) && isRed(Grandparent->Right)) {
      Grandparent->Left->Color = Black;
      Grandparent->Right->Color = Black;
      N = Grandparent;
      continue;
    }
    // The middle one of the three nodes becomes the parent of the other two.
    if (Parent == Grandparent->Left) {
      if (N == Parent->Right)
        rotateLeft(Parent, Header);
      rotateRight(Grandparent, Header);
    } else {
      if (N == Parent->Left)
        rotateRight(Parent, Header);
      rotateLeft(Grandparent, Header);
    }
    Grandparent->Parent->Color = Black;
    break;
  }
  Header->Parent->Color = Black;
}

/// Adds \p N as a child of \p Parent, which is the header if the tree is empty.
void treeInsert(
    _Bool OnLeft, TreeNode *N, TreeNode *Parent,
    TreeNode *Header) __asm__("_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_"
                              "tree_node_baseS0_RS_");
void treeInsert(_Bool OnLeft, TreeNode *N, TreeNode *Parent, TreeNode *Header) {
  N->Color = Red;
  N->Parent = Parent;
  N->Left = 0;
  N->Right = 0;
  if (Parent == Header) {
    Header->Parent = N;
    Header->Left = N;
    Header->Right = N;
  } else if (OnLeft) {
    Parent->Left = N;
    if (Parent == Header->Left)
      Header->Left = N;
  } else {
    Parent->Right = N;
    if (Parent == Header->Right)
      Header->Right = N;
  }
  repairRedParent(N, Header);
}

/// Restores the rules when the paths through \p N lack one black node. N may be
/// null, so the caller also names its \p Parent.
static void repairMissingBlack(TreeNode *N, TreeNode *Parent,
                               TreeNode *Header) {
  while (Parent != Header && !isRed(N)) {
    // The sibling's paths have a black node more than N's, so it is not null.
    int OnLeft = N == Parent->Left;
    TreeNode *Sibling = OnLeft ? Parent->Right : Parent->Left;

    // A red sibling moves up, and one of its black children takes its role.
    if (isRed(Sibling)) {
      Sibling->Color = Black;
      Parent->Color = Red;
      if (OnLeft)
        rotateLeft(Parent, Header);
      else
        rotateRight(Parent, Header);
      continue;
    }

    // If the sibling can turn red, all paths through the parent lack a node.
    if (!isRed(Sibling->Left) && !isRed(Sibling->Right)) {
      Sibling->Color = Red;
      N = Parent;
      Parent = N->Parent;
      continue;
    }

    // Otherwise the parent moves down to N's side as the missing black node,
    // and the sibling's red child makes up for it on the other side.
    if (OnLeft) {
      if (!isRed(Sibling->Right))
        rotateRight(Sibling, Header);
      rotateLeft(Parent, Header);
    } else {
      if (!isRed(Sibling->Left))
        rotateLeft(Sibling, Header);
      rotateRight(Parent, Header);
    }
    TreeNode *Top = Parent->Parent;
    Top->Color = Parent->Color;
    Top->Left->Color = Black;
    Top->Right->Color = Black;
    return;
  }
  if (N)
    N->Color = Black;
}

/// Takes \p N out of the tree, and returns it for the caller to free.
TreeNode *treeErase(TreeNode *N, TreeNode *Header) __asm__(
    "_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_");
TreeNode *treeErase(TreeNode *N, TreeNode *Header) {
  if (N == Header->Left)
    Header->Left = N->Right ? leftmost(N->Right) : N->Parent;
  if (N == Header->Right)
    Header->Right = N->Left ? rightmost(N->Left) : N->Parent;

  // Only a node with at most one child is simple to unlink. If N has two, its
  // successor is unlinked instead, and then takes the place and color of N.
  TreeNode *Unlinked = N->Left && N->Right ? leftmost(N->Right) : N;
  TreeNode *Child = Unlinked->Left ? Unlinked->Left : Unlinked->Right;
  TreeNode *Parent = Unlinked->Parent;
  TreeColor Lost = Unlinked->Color;
  replaceChild(Unlinked, Child, Header);
  if (Unlinked != N) {
    replaceChild(N, Unlinked, Header);
    setLeft(Unlinked, N->Left);
    setRight(Unlinked, N->Right);
    Unlinked->Color = N->Color;
    if (Parent == N)
      Parent = Unlinked;
  }
  if (Lost == Black)
    repairMissingBlack(Child, Parent, Header);
  return N;
}

// NOLINTEND
