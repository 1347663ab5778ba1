(** Lemma 1: the middle of three numbers.

    Start from c, and let it rise or fall into the interval between a and b. That takes two hidden
    layers. The printed depth 2, which is one hidden layer, is out of any network's reach.

    Stated in statements/minimax/Lemma01.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums Blocks Tables.
From Lemmaformer Require Export Lemma01.
Import ListNotations.
Open Scope R_scope.

(** * Depth 3 is enough *)

Lemma hinge_difference z : hinge z - hinge (- z) = z.
Proof. name_hinges. lra. Qed.

Lemma rise_formula a b c : hinge (hinge (a - c) - hinge (a - b)) = hinge (Rmin a b - c).
Proof. unfold Rmin. destruct Rle_dec; name_hinges; lra. Qed.

Lemma fall_formula a b c : hinge (hinge (c - a) - hinge (b - a)) = hinge (c - Rmax a b).
Proof.
  replace (c - a) with (- a - - c) by ring. replace (b - a) with (- a - - b) by ring.
  rewrite rise_formula, <- Ropp_Rmax. f_equal. ring.
Qed.

Lemma eval_median_block x :
  eval median_block x O = middle_of (x 0%nat) (x 1%nat) (x 2%nat).
Proof.
  set (a := x 0%nat). set (b := x 1%nat). set (c := x 2%nat). unfold median_block.
  rewrite eval_layer, (eval_ext 6 1 _ _ (relu (vector [a - c; a - b; c - a; b - a; c; - c])));
    [|easy | each_entry; run_network; f_equal; ring].
  clearbody a b c. rewrite eval_layer, (eval_ext 4 1 _ _
    (relu (vector [hinge (a - c) - hinge (a - b); hinge (c - a) - hinge (b - a); c; - c])));
    [|easy|].
  - run_network. rewrite rise_formula, fall_formula. pose proof (Rminmax a b).
    generalize dependent (Rmin a b). generalize (Rmax a b). intros high low ?.
    name_hinges. unfold Rmin, Rmax. repeat destruct Rle_dec; lra.
  - pose proof (hinge_difference c). each_entry; run_network; f_equal; lra.
Qed.

Lemma median_block_le : block_le median_block 1.
Proof.
  unfold median_block. rewrite !block_le_layer, block_le_linear. split; [|split]; bound_table.
Qed.

Theorem lemma_1_holds : lemma_1.
Proof. repeat split; [intros; apply eval_median_block | apply median_block_le]. Qed.

(** * Depth 2 is not *)

(** The second difference of g across the plane a = b, at the point (0, 0, c). *)
Definition bend (g : vec -> R) (c : R) : R :=
  g (vector [1; -1; c]) + g (vector [-1; 1; c]) - 2 * g (vector [0; 0; c]).

(** Far enough out, g bends by as much at (0, 0, c) as at (0, 0, -c). *)
Definition bends_evenly (g : vec -> R) : Prop :=
  exists far, forall c, far <= c -> bend g c = bend g (- c).

(** A neuron either ignores c, or is affine near both points. *)
Lemma neuron_bends_evenly (w : vec) b :
  bends_evenly (fun x => hinge (Sum 3 (fun l => w l * x l) + b)).
Proof.
  unfold bends_evenly, bend. simpl. unfold vector. simpl.
  destruct (Req_dec (w 2%nat) 0) as [->|Hw]; [exists 0; intros; now rewrite !Rmult_0_l|].
  set (swing := Rabs (w 0%nat - w 1%nat) + Rabs b). apply Rabs_pos_lt in Hw.
  assert (Flat : forall z, swing <= Rabs z ->
    hinge (0 + w 0%nat * 1 + w 1%nat * -1 + z + b) + hinge (0 + w 0%nat * -1 + w 1%nat * 1 + z + b)
    - 2 * hinge (0 + w 0%nat * 0 + w 1%nat * 0 + z + b) = 0).
  { intros z. unfold swing. clear. name_hinges. split_Rabs; lra. }
  exists (swing / Rabs (w 2%nat)). intros c Hc.
  assert (swing <= Rabs (w 2%nat) * Rabs c).
  { replace swing with (Rabs (w 2%nat) * (swing / Rabs (w 2%nat))) by (field; lra).
    pose proof (Rle_abs c). nra. }
  rewrite !Flat; now rewrite ?Rabs_mult, ?Rabs_Ropp.
Qed.

Lemma sum_bends_evenly N (v : vec) (g : nat -> vec -> R) b : (forall i, bends_evenly (g i)) ->
  bends_evenly (fun x => Sum N (fun i => v i * g i x) + b).
Proof.
  intros H. induction N as [|N [far IH]]; [now exists 0|]. destruct (H N) as [far' HN].
  exists (Rmax far far'). intros c Hc. pose proof (Rmax_l far far'). pose proof (Rmax_r far far').
  specialize (IH c ltac:(lra)). specialize (HN c ltac:(lra)). apply (f_equal (Rmult (v N))) in HN.
  unfold bend in *. simpl. lra.
Qed.

Lemma one_hidden_layer_bends_evenly f :
  depth f = 2%nat -> maps 3 1 f -> bends_evenly (fun x => eval f x O).
Proof.
  destruct f as [[|[a m W b] [|? ?]] F]; try easy. intros _ [[E _] _]. simpl in E. subst a.
  apply (sum_bends_evenly _ _ (fun i x => hinge (Sum 3 (fun l => W i l * x l) + b i))).
  intros i. apply neuron_bends_evenly.
Qed.

(** Far up the median is max (a, b), which bends up. Far down it is min (a, b), which bends down. *)
Lemma median_far_out a b c : - 1 <= a <= 1 -> - 1 <= b <= 1 -> 1 <= c ->
  middle_of a b c = Rmax a b /\ middle_of a b (- c) = Rmin a b.
Proof.
  intros Ha Hb Hc. unfold middle_of. pose proof (Rminmax a b).
  assert (Rmax a b <= c) by (apply Rmax_lub; lra).
  assert (- c <= Rmin a b) by (apply Rmin_glb; lra).
  rewrite (Rmin_left _ c), (Rmin_right _ (- c)) by lra. auto using Rmax_left, Rmax_right.
Qed.

Theorem lemma_1_printed_is_false_holds : lemma_1_printed_is_false.
Proof.
  intros (f & Hdepth & Hmaps & Hf).
  destruct (one_hidden_layer_bends_evenly f Hdepth Hmaps) as [far H].
  specialize (H _ (Rmax_l far 1)). pose proof (Rmax_r far 1) as Hc. set (c := Rmax far 1) in *.
  unfold bend in H. unfold value in Hf. rewrite !Hf in H.
  rewrite !(fun a b Ha Hb => proj2 (median_far_out a b c Ha Hb Hc)) in H by lra.
  rewrite !(fun a b Ha Hb => proj1 (median_far_out a b c Ha Hb Hc)) in H by lra.
  revert H. clear. unfold Rmin, Rmax. repeat (destruct Rle_dec; try lra).
Qed.
