(** Lemma 20: n rounds of attention give every sequence of numbers an id, whatever its order. *)

From Coq Require Import Reals List Permutation.
From Lemmaformer Require Import Model Networks RoundNetworks StageSizes Lemma18.
Import ListNotations.
Open Scope R_scope.

(** The first block lifts x, and the last one reads off the tally. *)
Definition entry_block (v : variant) : block :=
  Block [table 4 [[1]; [0; 1]; [0; 0; 1]; [0; 0; 0; 1]] []]
        (table 4 [[1]; [0; 1]; [0; 0; 1]; [0; 0; 0; 1]] [raised v]).
Definition read_tally : block := linear (table 2 [[1; -1]] []).

(** The printed or the repaired network, for the direction w. *)
Definition sequence_network (v : variant) (n N : nat) (r' : R) (w : vec) : transformer :=
  Transformer n 4 4 eye zero_matrix (entry_block v) (id_rounds false v n N r' w read_tally).

(** The tokens (x_j, 1, 0, 0). *)
Definition workspace (x : vec) : mat := fun i j => vector [x j; 1; 0; 0] i.

(** T has the printed size. It maps all tokens of a sequence with entries up to 2r' to one number
    z, of size at most Z. Sequences of the data that differ by more than their order get numbers
    at least 2 apart. *)
Definition gives_sequence_ids (n N : nat) (r' : R) (x : nat -> vec) (Z : R) (T : transformer) :=
  has_size 4 4 n (2, 4)%nat (2, 3)%nat (3, 10)%nat (2, 4)%nat T /\
  exists z : vec -> R,
    (forall y, vec_le n y (2 * r') ->
       Rabs (z y) <= Z /\ forall k, (k < n)%nat -> run T (workspace y) O k = z y) /\
    forall i j, (i < N)%nat -> (j < N)%nat ->
      ~ Permutation (listed n (x i)) (listed n (x j)) -> 2 <= Rabs (z (x i) - z (x j)).

(** The repaired network does so for all separated sequences, with the repaired constants. *)
Definition lemma_20 : Prop :=
  forall n N r' x, (1 <= n)%nat -> (1 <= N)%nat -> ids_separated n N r' x ->
  exists w, let T := sequence_network Repaired n N r' w in let P := stretch Repaired n N in
    gives_sequence_ids n N r' x (2 * (r' + 1) * P * sqrt (INR n * (1 + INR n ^ 2))) T /\
    weights_within T (Rmax (2 * r' + 2) (INR n * P)) (sharpness n (r' + 1) P).

(** The printed network does so with the printed constants, if there are no repeats. *)
Definition lemma_20_without_repeats : Prop :=
  forall n N r' x, (1 <= n)%nat -> ids_separated n N r' x -> no_repeats n N x ->
  exists w, let T := sequence_network Printed n N r' w in let P := stretch Printed n N in
    gives_sequence_ids n N r' x (2 * r' * P * sqrt (INR n) + 1 / 2) T /\
    weights_within T (Rmax (2 * r') P) (sharpness n r' P).
