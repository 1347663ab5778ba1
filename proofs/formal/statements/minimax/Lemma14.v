(** Lemma 14: one number for every token in its context. *)

From Coq Require Import Reals List Permutation.
From Lemmaformer Require Import Model Networks RoundNetworks Separation StageSizes Lemma18 Lemma19.
Import ListNotations.
Open Scope R_scope.

(** The embedding multiplies by max(1, 1/r), and the first block gives (x lifted, 1, 0, 0, x). *)
Definition zoom (r : R) : R := Rmax 1 (/ r).
Definition naming_block (v : variant) (d : nat) (r r' : R) (u : vec) : block :=
  Block [id_neuron d (r' / (zoom r * r)) r' u] (table 1 [[1]; []; []; []; [1]] [raised v; 1]).

(** (ReLU z, ReLU (-z), x) |-> (2r' + 1) z + x. *)
Definition two_digits (r' : R) : affine := table 3 [[2 * r' + 1; - (2 * r' + 1); 1]] [].

(** The network for the directions u and w, up to the block [ending] that reads the digits. *)
Definition digit_network v d n N (r phi : R) (u w : vec) (ending : block) : transformer :=
  let r' := id_radius d n N r phi in
  Transformer n d d (fun i j => zoom r * eye i j) zero_matrix (naming_block v d r r' u)
    (id_rounds true v n N r' w ending).
Definition context_network v d n N (r phi : R) (u w : vec) : transformer :=
  digit_network v d n N r phi u w (linear (two_digits (id_radius d n N r phi))).

(** T has the printed size, and is an (R, 2)-contextual mapping for the sequences X. The bound R
    holds for all inputs with tokens of length at most r. *)
Definition contextual_mapping (d n N : nat) (r : R) (X : nat -> mat) (R_ : R) (T : transformer) :=
  has_size d 5 n (2, Nat.max d 5)%nat (3, 3)%nat (3, 11)%nat (2, 5)%nat T /\
  (forall Z k, short d n r Z -> (k < n)%nat -> Rabs (run T Z O k) <= R_) /\
  forall i j k l, (i < N)%nat -> (j < N)%nat -> (k < n)%nat -> (l < n)%nat ->
    ~ same_context d n (X i) k (X j) l -> 2 <= Rabs (run T (X i) O k - run T (X j) O l).

(** The repaired network is one, for all separated sequences, with the repaired constants. *)
Definition lemma_14 : Prop :=
  forall d n N r phi X, (1 <= d)%nat -> (1 <= n)%nat -> (1 <= N)%nat -> 0 < r -> 0 < phi ->
  separated d n N r phi X ->
  exists u w, let T := context_network Repaired d n N r phi u w in
    let r' := id_radius d n N r phi in let P := stretch Repaired n N in
    contextual_mapping d n N r X
      ((2 * r' + 1) * (2 * (r' + 1) * P * sqrt (INR n * (1 + INR n ^ 2)) + 1)) T /\
    weights_within T (Rmax (2 * r' + 2) (INR n * P)) (sharpness n (r' + 1) P).

(** There are two or more sequences, none repeats a token, and u gives no token an id below 2. *)
Definition no_repeated_tokens (d n N : nat) (r phi : R) (X : nat -> mat) (u : vec) : Prop :=
  (2 <= N)%nat /\ forall i, (i < N)%nat -> NoDup (tokens_of d n (X i)) /\
    forall k, (k < n)%nat -> 2 <= token_id d r (id_radius d n N r phi) u (column (X i) k).

(** The printed R. *)
Definition printed_range (n N : nat) (r' : R) : R :=
  (2 * r' + 1) * (2 * r' * stretch Printed n N * sqrt (INR n) + 3 / 2).

(** On such sequences the printed network is one, with the printed constants. *)
Definition lemma_14_without_repeats : Prop :=
  forall d n N r phi X u, (1 <= d)%nat -> (1 <= n)%nat -> 0 < r -> 0 < phi ->
  separated d n N r phi X -> token_direction d n N X u -> no_repeated_tokens d n N r phi X u ->
  exists w, let T := context_network Printed d n N r phi u w in
    let r' := id_radius d n N r phi in let P := stretch Printed n N in
    contextual_mapping d n N r X (printed_range n N r') T /\
    weights_within T (Rmax (2 * r' + 1) P) (sharpness n r' P).
