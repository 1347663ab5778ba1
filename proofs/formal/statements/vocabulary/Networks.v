(** Words for networks: vectors and tables written out, blocks built from layers, and bounds on
    their weights. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model.
Import ListNotations.
Open Scope R_scope.

(** A vector and a matrix, written out. *)
Definition vector (l : list R) : vec := fun i => nth i l 0.
Definition matrix (l : list (list R)) : mat := fun i => vector (nth i l []).

(** The zero vector, the identity matrix, and the column j of X. *)
Definition zeros : vec := fun _ => 0.
Definition eye : mat := fun i j => if (i =? j)%nat then 1 else 0.
Definition column (X : mat) (j : nat) : vec := fun i => X i j.

(** The first n entries of x and then y. *)
Definition append (n : nat) (x y : vec) : vec :=
  fun i => if (i <? n)%nat then x i else y (i - n)%nat.

(** What a block does to one token. *)
Definition eval (B : block) (x : vec) : vec := run_affine (final B) (run_hidden (hidden B) x).

(** The block of one map; and the block that does A, then ReLU, then B. *)
Definition linear (A : affine) : block := Block [] A.
Definition layer (A : affine) (B : block) : block := Block (A :: hidden B) (final B).

(** The sizes of the hidden layers. *)
Definition widths (B : block) : list nat := map outputs (hidden B).

(** B is a well-formed block from R^a to R^b. *)
Definition maps (a b : nat) (B : block) : Prop := block_fits a B /\ outputs (final B) = b.

(** No entry of the r × k matrix A, or of the vector x, exceeds c in size. *)
Definition mat_le (r k : nat) (A : mat) (c : R) : Prop :=
  forall i j, (i < r)%nat -> (j < k)%nat -> Rabs (A i j) <= c.
Definition vec_le (r : nat) (x : vec) (c : R) : Prop := forall i, (i < r)%nat -> Rabs (x i) <= c.

(** No weight or bias of B exceeds c in size. *)
Definition block_le (B : block) (c : R) : Prop := bounded_by (block_weights B) c.

(** The identity on R^m. *)
Definition identity_map (m : nat) : affine := Affine m m eye zeros.

(** The map from R^a to R^b whose output i is the input [source i]. *)
Definition select (a b : nat) (source : nat -> nat) : affine :=
  Affine a b (fun i => eye (source i)) zeros.

(** A, then A'. *)
Definition merge (A A' : affine) : affine :=
  Affine (inputs A) (outputs A')
    (product (inputs A') (weight A') (weight A)) (run_affine A' (bias A)).

(** A, then B. *)
Definition prepend (A : affine) (B : block) : block :=
  match hidden B with
  | [] => linear (merge A (final B))
  | A' :: l => layer (merge A A') (Block l (final B))
  end.

(** B, then B'. *)
Definition compose (B B' : block) : block := fold_right layer (prepend (final B) B') (hidden B).

(** The matrix of zeros. *)
Definition zero_matrix : mat := fun _ _ => 0.

(** T is a well-formed Transformer from a × n to b × n matrices. *)
Definition transforms (a b n : nat) (T : transformer) : Prop :=
  tokens T = n /\ d_in T = a /\ block_fits (d_0 T) (first_block T) /\
  stages_fit (outputs (final (first_block T))) (stages T) b.

(** No weight of the layer A exceeds c in size. *)
Definition attention_le (A : attention) (c : R) : Prop := bounded_by (attention_weights A) c.

(** The map on R^a with these rows of weights and these biases. Missing entries are 0. *)
Definition table (a : nat) (W : list (list R)) (b : list R) : affine :=
  Affine a (length W) (matrix W) (vector b).

(** The first output of a block, at the listed inputs. *)
Definition value (B : block) (x : list R) : R := eval B (vector x) O.

(** The ReLU of one number. *)
Definition hinge (z : R) : R := Rmax z 0.
