(** A polynomial of a clamped argument, computed by folded squares.

    Each square reads a combination of the argument x in [-1, 1] and of earlier squares.
    With exact squares, each would be a polynomial in x. [sum_noise] says how close the
    folded ones stay to that. Chebyshev polynomials show that no square is overloaded. *)

From Coq Require Import QArith Qreals Reals List Lra Lia Bool.
From Lemmaformer Require Import Fractions Calculus LinearForms Parts.
Import ListNotations.
Open Scope R_scope.

(** * A bound on [-1, 1], since no Chebyshev polynomial exceeds 1 there *)

(** Take off the multiples of the given polynomials that cancel the leading terms. *)
Fixpoint peeled (basis : list (list Q)) (p : list Q) : Q :=
  match basis with
  | [] => fold_right (fun a => qadd (qabs a)) 0%Q p
  | t :: lower => let c := Qred (nth (pred (length t)) p 0 / last t 1)%Q in
                  qadd (qabs c) (peeled lower (poly_plus (- c) t p))
  end.

(** T_(k+1), T_k, ..., T_0. *)
Fixpoint chebyshev (k : nat) : list (list Q) :=
  match k with
  | O => [[0; 1]; [1]]%Q
  | S j => let l := chebyshev j in
  poly_plus 2 (0%Q :: nth 0 l []) (poly_plus (-1) (nth 1 l []) []) :: l
  end.

Definition swing (p : list Q) : Q := peeled (chebyshev (length p - 2)) p.

Lemma chebyshev_cosines a k :
  horner (nth 0 (chebyshev k) []) (cos a) = cos (INR k * a + a) /\
  horner (nth 1 (chebyshev k) []) (cos a) = cos (INR k * a) /\
  Forall (fun t => -1 <= horner t (cos a) <= 1) (chebyshev k).
Proof.
  induction k as [|k (First & Second & All)]; cbn [chebyshev nth].
  - pose proof (COS_bound a). cbn [horner INR]. to_reals.
    rewrite Rmult_0_l, Rplus_0_l, Rplus_0_l, cos_0.
    split; [lra|split; [lra|]]. do 2 (constructor; [cbn [horner]; to_reals; lra|]). constructor.
  - replace (INR (S k) * a) with (INR k * a + a) by (rewrite S_INR; lra).
    set (t := poly_plus 2 _ _).
    assert (E : horner t (cos a) = cos (INR k * a + a + a)).
    { unfold t. rewrite !horner_plus. cbn [horner]. rewrite First, Second. to_reals.
      set (b := INR k * a + a). replace (INR k * a) with (b - a) by (unfold b; lra).
      rewrite cos_minus, (cos_plus b). lra. }
    split; [exact E|split; [exact First|]]. constructor; [rewrite E; apply COS_bound|exact All].
Qed.

Lemma swing_bound p x : -1 <= x <= 1 -> - Q2R (swing p) <= horner p x <= Q2R (swing p).
Proof.
  intros X. unfold swing. destruct (chebyshev_cosines (acos x) (length p - 2)) as (_ & _ & All).
  rewrite (cos_acos x X) in All. revert All. generalize (chebyshev (length p - 2)).
  intros basis All.
  revert p. induction All as [|t l T _L IH]; intros p; cbn [peeled].
  - induction p as [|a p IH]; cbn [fold_right horner]; to_reals; [lra|].
    pose proof (product_size 1 _ _ _ X IH). by_cases; lra.
  - set (c := Qred _). specialize (IH (poly_plus (- c) t p)). rewrite horner_plus, Q2R_opp in IH.
    rewrite Q2R_qadd, Q2R_qabs. by_cases; nra.
Qed.

(** * The squares *)

(** A form over the neurons is within [noise] of a polynomial. *)
Record element := Element { element_form : form; polynomial : list Q; noise : Q }.

Record square := Square { square_weights : list Q; square_width : Q; square_folds : folds }.

Fixpoint mixture (weights : list Q) (l : list element) : element :=
  match weights, l with
  | w :: others, e :: rest =>
      let m := mixture others rest in
      if is_zero w then m else
      Element (add (scale w (element_form e)) (element_form m))
        (poly_plus w (polynomial e) (polynomial m))
        (qadd (qabs w * noise e) (noise m))
  | _, _ => Element [] [] 0
  end.

(** Append the squares in turn, if each reads what it is said to, and that lies in [0, width]. *)
Fixpoint with_squares (D : wiring) (squares : list square) (l : list element) :
  option (list element) :=
  match squares with
  | [] => Some l
  | Square weights h pairs :: later =>
      let a := mixture weights l in
      if folding D (element_form a) h pairs
        && Qle_bool (swing (poly_plus 1 (polynomial a) [qhalf (- h)])) (qhalf h)
      then with_squares D later (l ++ [Element (parabola h pairs)
             (poly_times (polynomial a) (poly_plus (-1) (polynomial a) [h]))
             (qadd (parabola_error h pairs) (h * noise a))])
      else None
  end.

Definition squares_ranges (squares : list square) : ranges :=
  flat_map (fun s => fold_ranges (square_width s) (square_folds s)) squares.

Section Noise.
  Variables (D : wiring) (v : positive -> R) (x : R).
  Hypotheses (V : rectifies D v) (X : -1 <= x <= 1).

  Definition tracks (e : element) : Prop :=
    close (value v (element_form e)) (horner (polynomial e) x) (Q2R (noise e)).

  Lemma mixture_tracks l : Forall tracks l -> forall weights, tracks (mixture weights l).
  Proof.
    assert (Z : tracks (Element [] [] 0)) by (unfold tracks, close; simpl; to_reals; lra).
    induction 1 as [|e l E _L IH]; intros [|w others]; try exact Z. cbn [mixture].
    specialize (IH others). destruct is_zero; [exact IH|]. apply (close_scaled (Q2R w)) in E.
    unfold tracks, close in *. cbn [element_form polynomial noise]. rewrite horner_plus.
    to_reals. lra.
  Qed.

  Theorem sum_noise squares : forall l all, with_squares D squares l = Some all ->
    Forall tracks l ->
    Forall tracks all /\ respects v (squares_ranges squares).
  Proof.
    induction squares as [|[weights h pairs] later IH]; intros l all; cbn [with_squares].
    { intros [= <-] L. split; [exact L|constructor]. }
    destruct andb eqn:E; [|discriminate]. intros W L. apply andb_prop in E as [F S%at_most].
    pose proof (mixture_tracks l L weights) as A. set (a := mixture weights l) in *.
    assert (Inside : 0 <= horner (polynomial a) x <= Q2R h).
    { generalize (swing_bound (poly_plus 1 (polynomial a) [qhalf (- h)]) x X) S.
      rewrite horner_plus. cbn [horner]. to_reals. lra. }
    destruct (IH _ _ W) as [All Later].
    - apply Forall_app. split; [exact L|constructor; [|constructor]].
      destruct (folding_parabola _ _ _ _ V _ _ _ F Inside A) as [_ P]. unfold tracks, close in *.
      cbn [element_form polynomial noise]. rewrite horner_times, horner_plus. cbn [horner].
      to_reals. lra.
    - split; [exact All|]. apply Forall_app. split; [|exact Later].
      apply (folding_ranges _ _ _ V _ _ F).
      cbn [square_width]. lra.
  Qed.
End Noise.
