//===- ListLinks.c - Relinking the nodes of a std::list -------------------===//
//
// A part of Library.c. A list is a ring of nodes. One of them is the header,
// which holds no element and stands for end(), so an empty list is a header
// that is linked to itself. The callers keep count of the elements.
//
//===----------------------------------------------------------------------===//

// NOLINTBEGIN

/// This has the layout of std::__detail::_List_node_base.
typedef struct ListNode {
  struct ListNode *Next, *Previous;
} ListNode;

static void join(ListNode *First, ListNode *Second) {
  First->Next = Second;
  Second->Previous = First;
}

/// Inserts \p N before \p Position.
void listInsert(ListNode *N, ListNode *Position) __asm__(
    "_ZNSt8__detail15_List_node_base7_M_hookEPS0_");
void listInsert(ListNode *N, ListNode *Position) {
  join(Position->Previous, N);
  join(N, Position);
}

void listErase(ListNode *N) __asm__(
    "_ZNSt8__detail15_List_node_base9_M_unhookEv");
void listErase(ListNode *N) { join(N->Previous, N->Next); }

/// Moves the nodes from \p First up to but excluding \p End before \p Position.
void listSplice(ListNode *Position, ListNode *First, ListNode *End) __asm__(
    "_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_");
void listSplice(ListNode *Position, ListNode *First, ListNode *End) {
  if (First == End || Position == End)
    return;
  ListNode *Last = End->Previous;
  join(First->Previous, End);
  join(Position->Previous, First);
  join(Last, Position);
}

void listReverse(ListNode *Header) __asm__(
    "_ZNSt8__detail15_List_node_base10_M_reverseEv");
void listReverse(ListNode *Header) {
  ListNode *N = Header;
  do {
    ListNode *Next = N->Next;
    N->Next = N->Previous;
    N->Previous = Next;
    N = Next;
  } while (N != Header);
}

/// Gives \p Header the elements from \p First to \p Last, which belonged to
/// \p OldHeader. There are none if First is OldHeader itself.
static void adopt(ListNode *Header, ListNode *OldHeader, ListNode *First,
                  ListNode *Last) {
  if (First == OldHeader) {
    join(Header, Header);
  } else {
    join(Header, First);
    join(Last, Header);
  }
}

/// Exchanges the elements of the lists whose headers are \p A and \p B.
void listSwap(ListNode *A, ListNode *B) __asm__(
    "_ZNSt8__detail15_List_node_base4swapERS0_S1_");
void listSwap(ListNode *A, ListNode *B) {
  ListNode *First = A->Next, *Last = A->Previous;
  adopt(A, B, B->Next, B->Previous);
  adopt(B, A, First, Last);
}

// NOLINTEND
