(** Lemma 3: two Transformers side by side. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Beside Networks.
Import ListNotations.
Open Scope R_scope.

(** The m entries of x from the index [start] on, with zeros before and after them. *)
Definition placed (start m : nat) (x : vec) : vec :=
  fun l => if (l <? start)%nat then 0 else if (l - start <? m)%nat then x (l - start)%nat else 0.

(** A k × m matrix in the columns from [start] on, with zeros around it. *)
Definition widened (start m k : nat) (A : mat) : mat :=
  fun s l => if (s <? k)%nat then placed start m (A s) l else 0.

(** A head of the layer A, whose rows lie from [start] on in a longer token. *)
Definition extended (start : nat) (A : attention) (h : attention_head) : attention_head :=
  let wide := widened start (rows A) (head_size A) in
  Head (transpose (wide (transpose (W_O h)))) (wide (W_V h)) (wide (W_K h)) (wide (W_Q h)).

(** The heads of both layers, each on the rows of its own layer. *)
Definition beside_attention (A A' : attention) : attention :=
  Attention (rows A + rows A') (Nat.max (head_size A) (head_size A'))
    (map (extended 0 A) (heads A) ++ map (extended (rows A) A') (heads A')).

(** Two lists of stages side by side, stage by stage. *)
Fixpoint beside_stages (l l' : list (attention * block)) : list (attention * block) :=
  match l, l' with
  | (A, B) :: r, (A', B') :: r' => (beside_attention A A', beside B B') :: beside_stages r r'
  | _, _ => []
  end.

(** An embedding's matrix, as a map. *)
Definition embedding_map (T : transformer) : affine := Affine (d_in T) (d_0 T) (W_EB T) zeros.

(** Two Transformers side by side, layer by layer. *)
Definition beside_transformer (T T' : transformer) : transformer :=
  Transformer (tokens T) (d_in T + d_in T') (d_0 T + d_0 T')
    (weight (beside_map (embedding_map T) (embedding_map T'))) (on_top (d_0 T) (B_EB T) (B_EB T'))
    (beside (first_block T) (first_block T')) (beside_stages (stages T) (stages T')).

(** Z holds the a rows of X above the a' rows of Y. *)
Definition stacked (a a' : nat) (Z X Y : mat) : Prop :=
  (forall i j, (i < a)%nat -> Z i j = X i j) /\
  (forall i j, (i < a')%nat -> Z (a + i)%nat j = Y i j).

(** Two blocks of one depth run side by side; the widths add, and the weight bound is the larger. *)
Definition lemma_3_blocks : Prop :=
  forall a b a' b' B B', maps a b B -> maps a' b' B' -> depth B = depth B' ->
  let F := beside B B' in
  (forall Z X Y, stacked a a' Z X Y ->
     stacked b b' (run_block F Z) (run_block B X) (run_block B' Y)) /\
  (maps (a + a') (b + b') F /\ depth F = depth B /\ (width F <= width B + width B')%nat) /\
  (forall c c', block_le B c -> block_le B' c' -> block_le F (Rmax c c')).

(** Two attention layers run side by side; the head counts add, and the head size and the weight
    bound are the larger. *)
Definition lemma_3_attention : Prop :=
  forall n A A', let F := beside_attention A A' in
  (forall Z X Y, stacked (rows A) (rows A') Z X Y ->
     stacked (rows A) (rows A')
       (run_attention n F Z) (run_attention n A X) (run_attention n A' Y)) /\
  (rows F = rows A + rows A' /\ length (heads F) = length (heads A) + length (heads A') /\
   head_size F = Nat.max (head_size A) (head_size A'))%nat /\
  (forall c c', 0 <= c -> attention_le A c -> attention_le A' c' -> attention_le F (Rmax c c')).

(** Three lists are equally long, and their members are related by P, place by place. *)
Fixpoint placewise {A : Type} (P : A -> A -> A -> Prop) (r l l' : list A) : Prop :=
  match r, l, l' with
  | [], [], [] => True
  | z :: r, x :: l, y :: l' => P z x y /\ placewise P r l l'
  | _, _, _ => False
  end.

(** Two Transformers with the same list of depths run side by side; their sizes combine layer by
    layer, their dimension vectors add, and each weight bound is the larger. *)
Definition lemma_3_transformers : Prop :=
  forall a b a' b' n T T', transforms a b n T -> transforms a' b' n T' ->
  map depth (blocks T) = map depth (blocks T') ->
  let F := beside_transformer T T' in
  (forall Z X Y, stacked a a' Z X Y -> stacked b b' (run F Z) (run T X) (run T' Y)) /\
  (transforms (a + a') (b + b') n F /\
   placewise (fun s t t' => fst s = fst t /\ snd s <= snd t + snd t')%nat
     (block_sizes F) (block_sizes T) (block_sizes T') /\
   placewise (fun s t t' => s = (fst t + fst t', Nat.max (snd t) (snd t')))%nat
     (attention_sizes F) (attention_sizes T) (attention_sizes T') /\
   placewise (fun s t t' => s = t + t')%nat
     (dimension_vector F) (dimension_vector T) (dimension_vector T')) /\
  (forall part, In part [weights_EB; weights_FF; weights_SA] -> forall c c', 0 <= c ->
     bounded_by (part T) c -> bounded_by (part T') c' -> bounded_by (part F) (Rmax c c')).
