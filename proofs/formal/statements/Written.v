(** What a theorem about a user's own network is written in.

    [lemmaformer certify --coq] prints a network's weights as tables of fractions.
    This file says which [transformer] such tables denote, and defines the functions
    of our formula language that Coq's library lacks. *)

From Coquelicot Require Import Hierarchy RInt.
From Coq Require Import QArith Reals List.
From Lemmaformer Require Import Model.
Import ListNotations.
Open Scope R_scope.

(** * Tables of fractions *)

(** A table has a list for each row of a matrix. The list holds the row's nonzero weights,
    each with its column. *)
Record cell := Cell { cell_column : N; cell_weight : Q }.
Definition table := list (list cell).

Definition matrix_of (t : table) : mat := fun i j =>
  Sum_over (nth i t []) (fun c =>
    if Nat.eqb (N.to_nat (cell_column c)) j then Q2R (cell_weight c) else 0).

(** x |-> W x + b. It has one output for each entry of b. *)
Record written_affine := WrittenAffine { written_W : table; written_b : list Q }.

Definition affine_of (inputs : nat) (A : written_affine) : affine :=
  Affine inputs (length (written_b A)) (matrix_of (written_W A))
    (fun i => Q2R (nth i (written_b A) 0%Q)).

(** Each map of a block reads the outputs of the one before. *)
Record written_block := WrittenBlock {
  written_hidden : list written_affine; written_final : written_affine }.

Fixpoint chain_of (inputs : nat) (maps : list written_affine) (last : written_affine) : block :=
  match maps with
  | [] => Block [] (affine_of inputs last)
  | A :: later =>
      let rest := chain_of (length (written_b A)) later last in
      Block (affine_of inputs A :: hidden rest) (final rest)
  end.

Definition block_of (inputs : nat) (B : written_block) : block :=
  chain_of inputs (written_hidden B) (written_final B).

Record written_head := WrittenHead {
  written_O : table; written_V : table; written_K : table; written_Q : table }.

Definition head_of (h : written_head) : attention_head :=
  Head (matrix_of (written_O h)) (matrix_of (written_V h))
       (matrix_of (written_K h)) (matrix_of (written_Q h)).

(** An attention layer, and the block that follows it. *)
Record written_stage := WrittenStage {
  written_head_size : nat; written_heads : list written_head; written_next : written_block }.

Definition block_outputs (B : written_block) : nat := length (written_b (written_final B)).

Fixpoint stages_of (inputs : nat) (l : list written_stage) : list (attention * block) :=
  match l with
  | [] => []
  | s :: later =>
      (Attention inputs (written_head_size s) (map head_of (written_heads s)),
       block_of inputs (written_next s)) :: stages_of (block_outputs (written_next s)) later
  end.

Record written_network := WrittenNetwork {
  written_tokens : nat; written_d_in : nat; written_d_0 : nat;
  written_W_EB : table; written_B_EB : table;
  written_first : written_block; written_stages : list written_stage }.

Definition transformer_of (W : written_network) : transformer :=
  Transformer (written_tokens W) (written_d_in W) (written_d_0 W)
    (matrix_of (written_W_EB W)) (matrix_of (written_B_EB W))
    (block_of (written_d_0 W) (written_first W))
    (stages_of (block_outputs (written_first W)) (written_stages W)).

(** * Functions of the formula language *)

Definition sigmoid (x : R) : R := 1 / (1 + exp (- x)).
Definition softplus (x : R) : R := ln (1 + exp x).
Definition erf (x : R) : R := 2 / sqrt PI * RInt (fun t => exp (- t ^ 2)) 0 x.

(** The mean, the largest and the smallest of a 0, ..., a (n-1), for n >= 1. *)
Definition token_mean (n : nat) (a : nat -> R) : R := Sum n a / INR n.

Fixpoint token_max (n : nat) (a : nat -> R) : R :=
  match n with O => a O | S k => Rmax (token_max k a) (a k) end.

Definition token_min (n : nat) (a : nat -> R) : R := - token_max n (fun k => - a k).

(** The mean of the values, with weights in proportion to exp (score). *)
Definition softmean (n : nat) (score value : nat -> R) : R :=
  Sum n (fun k => exp (score k) * value k) / Sum n (fun k => exp (score k)).
