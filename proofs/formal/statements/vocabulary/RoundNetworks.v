(** The networks of Lemmas 14 and 20, which read a sequence one token a round. *)

From Coq Require Import Reals List Permutation.
From Lemmaformer Require Import Model Networks StageSizes Lemma18.
Import ListNotations.
Open Scope R_scope.

(** The paper's network, and the repaired one, whose second head counts repeated tokens. *)
Inductive variant := Printed | Repaired.

(** 1 if the second head is at work, and 0 if it is idle. *)
Definition counts (v : variant) : R := match v with Printed => 0 | Repaired => 1 end.

(** The head without keys that adds a times a times the mean of x to the second row. *)
Definition mean_head (a : R) : attention_head :=
  Head (matrix [[]; [a]]) (matrix [[a]]) (matrix []) (matrix []).

(** The attention of a round: a head for the maximum, and one for the mean. If [c] is true, a
    fifth row carries a number through the rounds, beside an idle third head. *)
Definition round_attention (c : bool) (v : variant) (t : R) : attention :=
  Attention (4 + Nat.b2n c) 3
    (maximum_head t :: mean_head (counts v) :: if c then [mean_head 0] else []).

(** The last input and the last output of A are the carrier. Drop them unless it is there. *)
Definition carrier (c : bool) (A : affine) : affine :=
  if c then A else Affine (pred (inputs A)) (pred (outputs A)) (weight A) (bias A).

(** The block of a round, for x in [0, top]. It adds w y + s (mean x) to the tally. *)
Definition round_block (c : bool) (top w s : R) : block :=
  Block
    [carrier c (table 5 [[1]; [2; 0; -2]; [2; 0; -2]; [2; 0; -2]; [2; 0; -2];
                         [0; s; w; 1]; [0; - s; - w; -1]; [0; 0; 0; 0; 1]]
                        [0; 2; 1; -1; -2; - s; s]);
     carrier c (table 8 [[1; - top; top; top; - top]; [0; 0; 0; 0; 0; 1; -1];
                         [0; 0; 0; 0; 0; -1; 1]; [0; 0; 0; 0; 0; 0; 0; 1]] [])]
    (carrier c (table 4 [[1]; []; []; [0; 1; -1]; [0; 0; 0; 1]] [0; 1])).

(** The last round only tallies. It hands ReLU(z), ReLU(-z) and the carrier to a block [ending]. *)
Definition last_block (c : bool) (w s : R) (ending : block) : block :=
  layer (carrier c (table 5 [[0; s; w; 1]; [0; - s; - w; -1]; [0; 0; 0; 0; 1]] [- s; s])) ending.

(** The n rounds, with the weights w l and s l in round l. *)
Definition rounds (c : bool) (v : variant) (n : nat) (t top : R) (w s : vec) (ending : block) :=
  repeated n (round_attention c v t) (fun l => round_block c top (w l) (s l))
    (last_block c (w (n - 1)%nat) (s (n - 1)%nat) ending).

(** What is added to every entry, the length of a profile, and the largest lifted entry. *)
Definition raised (v : variant) : R := 2 * counts v.
Definition profile_size (v : variant) (n : nat) : nat :=
  match v with Printed => n | Repaired => n + n end.
Definition ceiling (v : variant) (r' : R) : R := 2 * r' + raised v.

(** P = (3/8) N² √(2πm), for profiles of length m: m = n as printed, and m = 2n in the repair. *)
Definition stretch (v : variant) (n N : nat) : R :=
  3 / 8 * INR N ^ 2 * sqrt (2 * PI * INR (profile_size v n)).

(** The weight t of Lemma 18, for the lifted entries. *)
Definition round_sharpness (v : variant) (n N : nat) (r' : R) : R :=
  sharpness n (ceiling v r' / 2) (stretch v n N).

(** The weights on the maxima and on the means, for the direction w. *)
Definition on_maxima (v : variant) (n N : nat) (w : vec) : vec := fun l => stretch v n N * w l.
Definition on_means (v : variant) (n N : nat) (w : vec) : vec :=
  fun l => counts v * INR n * (stretch v n N * w (n + l)%nat).

(** The n rounds with these weights. *)
Definition id_rounds (c : bool) (v : variant) (n N : nat) (r' : R) (w : vec) (ending : block) :=
  rounds c v n (round_sharpness v n N r') (ceiling v r') (on_maxima v n N w)
    (on_means v n N w) ending.

(** The first n entries of x. *)
Definition listed (n : nat) (x : vec) : list R := map x (seq 0 n).

(** N sequences of n numbers in [0, 2r'], any two numbers equal or at least 2 apart. *)
Definition ids_separated (n N : nat) (r' : R) (x : nat -> vec) : Prop :=
  forall i j k l, (i < N)%nat -> (j < N)%nat -> (k < n)%nat -> (l < n)%nat ->
    0 <= x i k <= 2 * r' /\ (x i k = x j l \/ 2 <= Rabs (x i k - x j l)).

(** There are two or more sequences, none repeats an entry, and no entry is below 2. *)
Definition no_repeats (n N : nat) (x : nat -> vec) : Prop :=
  (2 <= N)%nat /\ forall i, (i < N)%nat ->
    NoDup (listed n (x i)) /\ forall k, (k < n)%nat -> 2 <= x i k.
