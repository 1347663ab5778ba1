(** Lemma 8: showing the whole input to every token. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks.
Import ListNotations.
Open Scope R_scope.

(** The d rows of X, above the position codes I - 1. *)
Definition above_codes (d : nat) (X : mat) : mat :=
  fun i j => if (i <? d)%nat then X i j else eye (i - d)%nat j - 1.

(** The entries of a matrix of n columns, row by row. *)
Definition row_by_row (n : nat) (X : mat) : vec := fun s => X (s / n)%nat (s mod n)%nat.

(** The slot of the entry (i, j) is hinge (x_i + code_j). Below the dn slots stand dn zeros. *)
Definition spread (d n : nat) : block :=
  layer (Affine (d + n) (d * n) (fun s l => eye (s / n)%nat l + eye (d + s mod n)%nat l) zeros)
        (linear (Affine (d * n) (d * n + d * n) eye zeros)).

(** The head adds n times the mean of the upper m rows to the lower m. *)
Definition sum_slots (m n : nat) : attention :=
  Attention (m + m) m [Head (fun i s => INR n * eye i (m + s)%nat) eye zero_matrix zero_matrix].

(** f, on the lower m of 2m rows. *)
Definition on_lower_rows (m : nat) (f : block) : block := prepend (select (m + m) m (Nat.add m)) f.

(** The embedding does nothing. Then come the slots, their sums, and f. *)
Definition flattened (d n : nat) (f : block) : transformer :=
  Transformer n (d + n) (d + n) eye zero_matrix
    (spread d n) [(sum_slots (d * n) n, on_lower_rows (d * n) f)].

(** On the unit cube, every column of T is f of all of X. The widths dn and [width f] are within
    the printed ones; all other sizes, and the weight bounds, are as printed. *)
Definition lemma_8 : Prop :=
  forall d n f B, (1 <= n)%nat -> maps (d * n) 1 f -> block_le f B ->
  let T := flattened d n f in
  (forall X j, in_cube d n X -> (j < n)%nat ->
     run T (above_codes d X) O j = eval f (row_by_row n X) O) /\
  (transforms (d + n) 1 n T /\
   block_sizes T = [(2, d * n); (depth f, width f)] /\ attention_sizes T = [(1, d * n)] /\
   dimension_vector T = [d + n; d + n; 2 * (d * n); 1])%nat /\
  (bounded_by (weights_FF T) (Rmax B 1) /\ bounded_by (weights_SA T) (INR n)).
